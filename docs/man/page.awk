# Turns the output of --help into a manual page. Variables: name, version, related (the names of
# other pages) and about (a file of roff that goes on after the summary, and may add sections).

function escape(text,    count, parts, i) {
    count = split(text, parts, "\\")
    for (i = 1; i <= count; i++)
        text = (i == 1 ? "" : text "\\e") parts[i]
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

# An indented line starts with a term: a word or flags, and the names of their values.
function add_item(line,    is_inner, term) {
    is_inner = line ~ /^    -[a-z]/
    sub(/^ +/, "", line)
    match(line, /^(-[a-zA-Z], )?[-a-z]+(( \[?|\[=)[A-Z][A-Z=]*\]?( |$))?/)
    term = substr(line, 1, RLENGTH)
    line = substr(line, RLENGTH + 1)
    sub(/ +$/, "", term)
    sub(/^ +/, "", line)
    items = items (is_inner == was_inner ? "" : is_inner ? ".RS\n" : ".RE\n")
    items = items ".TP\n\\fB" escape(term) "\\fR\n" (line == "" ? "" : escape(line) "\n")
    was_inner = is_inner
}

function print_about(wants_sections,    line, is_in_sections) {
    while ((getline line < about) > 0) {
        is_in_sections = is_in_sections || line ~ /^\.SH/
        if (!is_in_sections == !wants_sections)
            print line
    }
    close(about)
}

BEGIN { heading = "Actions"; was_inner = 0 }
NR == 1 { usage = substr($0, length("Usage: ") + 1); next }
NR == 3 { summary = $0; next }
/^Examples:/ { is_example = 1; next }
/^[A-Z][a-z]*:$/ { heading = substr($0, 1, length($0) - 1); next }
/^  / && is_example { examples = examples escape(substr($0, 3)) "\n"; next }
/^  / { add_item($0) }

END {
    print ".TH " toupper(name) " 1 \"\" \"" version "\" \"jitagent manual\""
    print ".nh\n.ad l\n.SH NAME"
    print name " \\- " escape(tolower(substr(summary, 1, 1)) substr(summary, 2, length(summary) - 2))
    print ".SH SYNOPSIS\n" escape(usage)
    print ".SH DESCRIPTION\n" escape(summary)
    print_about(0)
    printf ".SH %s\n%s%s", toupper(heading), items, was_inner ? ".RE\n" : ""
    print_about(1)
    printf ".SH EXAMPLES\n.EX\n%s.EE\n", examples
    print ".SH SEE ALSO"
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR \\%" pages[i] " (1)" (i < count ? "," : "")
    print ".PP\nThe full manual is installed in\n.IR share/doc/jitagent ."
}
