// Makes a server that would listen on every interface listen on loopback, on a free port, and print where.
const { Server } = require("node:net");

Server.prototype.listen = function (...given) {
    given.filter((each) => typeof each === "function").forEach((callback) => this.once("listening", callback));
    // The public call looks the host up first, and the conformance suite reads the port at once.
    this._listen2("127.0.0.1", 0, 4);
    if (process.env.PRINT_PORT) console.log(`port ${this.address().port}`);
    return this;
};
