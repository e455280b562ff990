// Makes a server that would listen on every interface listen on loopback, on a free port, and print where.
const { Server } = require("node:net");
const listen = Server.prototype.listen;

Server.prototype.listen = function (...given) {
    this.once("listening", () => process.env.PRINT_PORT && console.log(`port ${this.address().port}`));
    return listen.call(this, 0, "127.0.0.1", ...given.filter((each) => typeof each === "function"));
};
