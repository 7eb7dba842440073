// Just enough XML for SOAP: elements by local name, and their text.

/** @typedef {{name: string, text: string, children: Element[]}} Element */

/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/**
 * The root element, or undefined if the tags do not balance.
 * @param {string} xml
 */
export function parseXml(xml) {
  /** @type {Element} */
  const document = { name: "", text: "", children: [] };
  const open = [document];
  for (const [, closing, name, empty, text] of xml.matchAll(
    /<\?.*?\?>|<(\/?)(?:[\w-]+:)?([\w-]+)[^>]*?(\/?)>|([^<]+)/gs,
  )) {
    const parent = open.at(-1) ?? document;
    if (text) parent.text += decode(text);
    if (!name) continue;
    if (closing) {
      if (open.pop()?.name !== name) return undefined;
      continue;
    }
    const element = { name, text: "", children: [] };
    parent.children.push(element);
    if (!empty) open.push(element);
  }
  return open.length === 1 ? document.children[0] : undefined;
}

/** @param {string} text */
function decode(text) {
  return text.replace(/&(#?)(\w+);/g, (entity, numeric, /** @type {string} */ name) =>
    numeric ? String.fromCodePoint(Number(`0${name}`)) : (ENTITIES[name] ?? entity),
  );
}

/**
 * @param {Element | undefined} element
 * @param {string[]} path
 */
export function descend(element, ...path) {
  return path.reduce(
    (parent, name) => parent?.children.find((child) => child.name === name),
    element,
  );
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function textElement(name, value) {
  const text = String(value)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  return `<${name}>${text}</${name}>`;
}

/** @param {string} body */
export function envelope(body, namespaces = "") {
  return (
    '<?xml version="1.0" encoding="UTF-8"?>' +
    '<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"' +
    ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"${namespaces}>` +
    `<soapenv:Body>${body}</soapenv:Body></soapenv:Envelope>`
  );
}
