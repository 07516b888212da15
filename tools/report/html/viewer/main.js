// Where the page starts. tools/report/html/page.c joins the modules into one script, this one last, by
// leaving out their imports. So top-level names are unique across modules, nothing is imported
// under another name, and only this module does anything while it loads.

import { DiffPage } from "./diff-page.js";
import { byId, fill, make } from "./dom.js";
import { followLinks } from "./link.js";
import { readPack } from "./pack.js";
import { ProfilePage } from "./profile-page.js";

try {
    const pack = await readPack("data");
    const page = pack.head.runs ? new DiffPage(pack) : new ProfilePage(pack);
    followLinks(page.store, page.vocabulary());
    document.body.dataset.state = "ready";
} catch (error) {
    document.body.dataset.state = "failed";
    byId("empty").hidden = false;
    fill(byId("empty"), [
        make("h2", {}, "This page cannot be shown"),
        make("p", {}, "The file may be cut short or damaged, or the browser older than 2023."),
        make("p", "muted", String(error)),
    ]);
}
