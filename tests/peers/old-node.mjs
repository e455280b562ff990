// A loader that lets aimock start on Node.js 18, which Debian 12 and Ubuntu 24.04 ship. aimock imports zlib's crc32,
// new in 20.15, but calls it only for Amazon Bedrock's framing, which no test here asks for.
const zlib = `
    export * from "node:zlib";
    export function crc32() { throw new Error("zlib.crc32 needs Node.js 20.15"); }
`;

export function resolve(specifier, context, next) {
    if (specifier === "node:zlib" && !context.parentURL.startsWith("data:"))
        return { url: `data:text/javascript,${encodeURIComponent(zlib)}`, shortCircuit: true };
    return next(specifier, context);
}
