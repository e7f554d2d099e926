import type { Risk, Server } from "../guard/types.ts";

type JsonObject = Record<string, unknown>;

/** A tool as an MCP server lists it. Other members are left out of an inventory. */
export interface ListedTool {
  name: string;
  title?: string | undefined;
  description?: string | undefined;
  inputSchema: JsonObject;
  outputSchema?: JsonObject | undefined;
  annotations?: JsonObject | undefined;
  /** Inferred from the name, title and description if absent. */
  capabilities?: string[] | undefined;
}

export interface ListedServer {
  id: string;
  transport?: Server["transport"];
  endpoint?: string | undefined;
  protocolVersion?: string | undefined;
  serverInfo?: JsonObject | undefined;
  advertisedCapabilities?: JsonObject | undefined;
  identity?: { type: string; value: string } | undefined;
  tools: ListedTool[];
}

export interface InventoryTool extends ListedTool {
  capabilities: string[];
  risk: Risk["level"];
  descriptionSha256: string;
  inputSchemaSha256: string;
  outputSchemaSha256?: string;
  annotationsSha256: string;
  definitionSha256: string;
}

export interface InventoryServer extends ListedServer {
  integrity: { manifestSha256: string };
  tools: InventoryTool[];
}

/** What servers offer now. */
export interface Inventory {
  inventoryVersion: "1";
  generatedAt: string;
  servers: InventoryServer[];
}

/** What a person has reviewed. */
export interface Lockfile {
  lockfileVersion: "1";
  generatedAt: string;
  servers: InventoryServer[];
}

export interface InventoryChange {
  type:
    | `server.${"added" | "removed" | "endpoint_changed" | "integrity_changed"}`
    | `tool.${"added" | "removed" | "capability_expanded" | "capability_reduced"}`
    | `tool.input_schema_${"widened" | "narrowed" | "changed"}`
    | `tool.${"output_schema" | "description" | "annotations" | "risk"}_changed`;
  serverId: string;
  toolName?: string;
  risk: Risk["level"];
  reasonCode: string;
  message: string;
  beforeHash?: string;
  afterHash?: string;
}

export interface InventoryDiff {
  clean: boolean;
  highestRisk: Risk["level"];
  /** The riskiest first. */
  changes: InventoryChange[];
}
