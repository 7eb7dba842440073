// The sample org's objects, in the shape that `describe` gives them.

/** @typedef {ReturnType<typeof field>} Field */
/** @typedef {{name: string, keyPrefix: string, fields: Field[]}} ObjectSchema */

export const NUMBER_TYPES = ["int", "long", "double", "currency", "percent"];

/**
 * @param {string} name
 * @param {string} [type]
 * @param {object} [traits] Any key of the result.
 */
export function field(name, type = "string", traits = {}) {
  const isText = ["string", "textarea", "email", "phone", "url", "picklist"].includes(type);
  return {
    name,
    label: name.replace(/__c$/, "").replaceAll("_", " "),
    type,
    length: isText ? 255 : 0,
    precision: NUMBER_TYPES.includes(type) ? 18 : 0,
    scale: 0,
    nillable: type !== "boolean",
    createable: true,
    updateable: true,
    defaultedOnCreate: type === "boolean",
    calculated: false,
    externalId: false,
    idLookup: false,
    unique: false,
    caseSensitive: false,
    filterable: !["textarea", "address", "base64"].includes(type),
    referenceTo: /** @type {string[]} */ ([]),
    relationshipName: /** @type {string | null} */ (null),
    compoundFieldName: /** @type {string | null} */ (null),
    restrictedPicklist: false,
    picklistValues: /** @type {{value: string, label: string, active: boolean}[]} */ ([]),
    ...traits,
  };
}

const required = { nillable: false };
const readOnly = { createable: false, updateable: false };
const system = { ...readOnly, ...required, defaultedOnCreate: true };
const key = { externalId: true, idLookup: true };

/** @type {(name: string, target: string, traits?: object) => Field} */
const reference = (name, target, traits) =>
  field(name, "reference", {
    referenceTo: [target],
    relationshipName: name.slice(0, -2),
    ...traits,
  });

/** @type {(name: string, values: string[], traits?: object) => Field} */
const picklist = (name, values, traits) =>
  field(name, "picklist", {
    picklistValues: values.map((value) => ({ value, label: value, active: true })),
    ...traits,
  });

/** @param {string[]} names */
const texts = (...names) => names.map((name) => field(name));

/** @param {string} prefix */
const address = (prefix) => [
  field(`${prefix}Address`, "address", readOnly),
  ...["Street", "City", "State", "PostalCode", "Country"].map((part) =>
    field(prefix + part, "string", { compoundFieldName: `${prefix}Address` }),
  ),
];

const externalIds = () => [
  field("Reltio_Id__c", "string", { ...key, unique: true, caseSensitive: true }),
  field("HubSpot_Id__c", "string", { ...key, unique: true }),
  field("Ext__c", "string", { ...key, unique: true, length: 40 }),
  field("Legacy_Id__c", "string", key),
];

const owned = () => [
  reference("OwnerId", "User", { ...required, defaultedOnCreate: true }),
  field("Description", "textarea", { length: 32_000 }),
  ...externalIds(),
];

const person = () => [
  field("FirstName", "string", { length: 40 }),
  field("LastName", "string", { ...required, length: 80 }),
  field("Name", "string", system),
  field("Email", "email", { idLookup: true, length: 80 }),
  field("Phone", "phone", { length: 40 }),
  field("MobilePhone", "phone", { length: 40 }),
  ...texts("Title", "LeadSource"),
];

/**
 * Adds the fields that every object has.
 * @param {string} name
 * @param {string} keyPrefix
 * @param {Field[]} fields
 * @returns {ObjectSchema}
 */
export function object(name, keyPrefix, fields) {
  const stamps = ["CreatedDate", "LastModifiedDate", "SystemModstamp"];
  return {
    name,
    keyPrefix,
    fields: [
      field("Id", "id", { ...system, idLookup: true }),
      field("IsDeleted", "boolean", system),
      ...fields,
      ...stamps.map((stamp) => field(stamp, "datetime", system)),
    ],
  };
}

export const sampleObjects = () => [
  object("User", "005", [
    field("Username", "string", { idLookup: true }),
    ...texts("Name", "Email"),
  ]),
  object("Account", "001", [
    field("Name", "string", required),
    reference("ParentId", "Account"),
    reference("MasterRecordId", "Account", readOnly),
    ...texts("Type", "Industry", "AccountNumber"),
    picklist("Rating", ["Hot", "Warm", "Cold"], { restrictedPicklist: true }),
    field("Phone", "phone", { length: 40 }),
    field("Website", "url"),
    field("AnnualRevenue", "currency"),
    field("NumberOfEmployees", "int"),
    field("Active__c", "boolean"),
    field("Regions__c", "multipicklist", { length: 4099 }),
    field("Last_Synced__c", "datetime"),
    field("Customer_Number__c", "double", { ...key, unique: true }),
    ...address("Billing"),
    ...owned(),
  ]),
  object("Contact", "003", [
    ...person(),
    reference("AccountId", "Account"),
    reference("ReportsToId", "Contact"),
    reference("MasterRecordId", "Contact", readOnly),
    field("Birthdate", "date"),
    field("HasOptedOutOfEmail", "boolean"),
    ...address("Mailing"),
    ...owned(),
  ]),
  object("AccountContactRelation", "07k", [
    reference("AccountId", "Account", { ...required, updateable: false }),
    reference("ContactId", "Contact", { ...required, updateable: false }),
    field("Roles", "multipicklist", { length: 4099 }),
    field("IsActive", "boolean"),
    field("StartDate", "date"),
    field("EndDate", "date"),
    ...externalIds(),
  ]),
  object("Lead", "00Q", [
    ...person(),
    field("Company", "string", required),
    picklist("Status", ["Open", "Working", "Qualified", "Unqualified"]),
    reference("MasterRecordId", "Lead", readOnly),
    ...address(""),
    ...owned(),
  ]),
  object("Opportunity", "006", [
    field("Name", "string", { ...required, length: 120 }),
    reference("AccountId", "Account"),
    picklist("StageName", ["Prospecting", "Proposal", "Closed Won", "Closed Lost"], required),
    field("CloseDate", "date", required),
    field("Amount", "currency", { scale: 2 }),
    field("Probability", "percent"),
    ...owned(),
  ]),
  // Naming all of its fields makes a URI longer than Salesforce accepts.
  object("Wide__c", "a01", [
    field("Name"),
    ...externalIds(),
    ...Array.from({ length: 800 }, (_, i) => field(`Survey_Answer_Number_${i + 1}__c`)),
  ]),
  object("InsightsExternalData", "06V", [
    field("EdgemartAlias", "string", { ...required, length: 80 }),
    ...texts("EdgemartContainer", "EdgemartLabel", "Description"),
    picklist("Format", ["Csv", "Binary"], { ...required, restrictedPicklist: true }),
    picklist("Operation", ["Overwrite", "Append", "Upsert", "Delete"], {
      ...required,
      restrictedPicklist: true,
    }),
    picklist("Action", ["None", "Process"], { restrictedPicklist: true }),
    field("MetadataJson", "base64"),
    field("Status", "string", readOnly),
    field("StatusMessage", "textarea", readOnly),
  ]),
  object("InsightsExternalDataPart", "06W", [
    reference("InsightsExternalDataId", "InsightsExternalData", required),
    field("PartNumber", "int", required),
    field("DataFile", "base64", required),
  ]),
];

/**
 * The plural under which a parent lists children of this object.
 * @param {string} name
 */
export const childRelationship = (name) => `${name.replace(/y$/, "ie")}s`;
