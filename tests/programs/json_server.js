// A Node server for `make bench`, on a loopback port that the kernel chooses. It prints its address,
// and runs until its standard input is closed.
const server = require("http").createServer((request, response) => {
  const count = Number(request.url.split("/").pop());
  const orders = Array.from({ length: count }, (_, id) => ({ id, item: `item ${id}` }));
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify(orders));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("end", () => process.exit()).resume();
