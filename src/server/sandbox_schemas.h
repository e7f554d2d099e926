#pragma once

#include <string_view>

namespace mantlet::server {

inline constexpr std::string_view kSandboxSchemas = R"yaml(
SandboxLimits:
  type: object
  additionalProperties: false
  properties:
    memoryBytes: {type: integer, minimum: 67108864, maximum: 1099511627776}
    cpus: {type: integer, minimum: 1, maximum: 1024}
    diskBytes: {type: integer, minimum: 1048576, maximum: 1099511627776}
    processes: {type: integer, minimum: 1, maximum: 10000}
NewSandbox:
  type: object
  additionalProperties: false
  properties:
    language: {enum: [python, javascript]}
    runtime: {type: string}
    name: {type: string, maxLength: 256, description: Unique within the tenant}
    ttlSeconds: {type: integer, minimum: 1, maximum: 315360000}
    limits: {$ref: SandboxLimits}
    context: {$ref: Context}
    metadata: {type: object}
    snapshot: {type: string, description: The id of a snapshot to start from}
SandboxTerms:
  type: object
  additionalProperties: false
  properties:
    name: {type: string, maxLength: 256}
    ttlSeconds: {type: integer, minimum: 1, maximum: 315360000}
    metadata: {type: object}
Sandbox:
  type: object
  description: A snapshot has the same members, without state.
  required: [id, language, runtime, executions, ttlSeconds, createdAt, expiresAt, limits, metadata]
  properties:
    id: {type: string}
    name: {type: string}
    language: {enum: [python, javascript]}
    runtime: {type: string}
    state: {enum: [running, hibernated]}
    source: {type: string, description: The sandbox or snapshot that it was made from}
    executions: {type: integer}
    ttlSeconds: {type: integer}
    createdAt: {type: string, format: date-time}
    expiresAt: {type: string, format: date-time}
    limits: {$ref: SandboxLimits}
    metadata: {type: object}
DamagedSandbox:
  type: object
  required: [id, createdAt, damaged]
  properties:
    id: {type: string}
    createdAt: {type: string, format: date-time}
    damaged: {const: true, description: Its record cannot be read}
SandboxTimeline:
  type: object
  required: [items]
  properties:
    execution: {type: integer, description: Absent if none is in progress}
    source: {type: string, description: On the first page}
    items: {type: array, items: {$ref: TimelineItem}}
    dropped: {type: integer, description: How many items before these are no longer kept}
    nextPageToken: {type: string}
FilePage:
  type: object
  required: [items]
  properties:
    items:
      type: array
      items:
        type: object
        required: [path, size, modifiedAt]
        properties:
          path: {type: string}
          size: {type: integer}
          modifiedAt: {type: string, format: date-time}
    nextPageToken: {type: string}
    unreadable: {type: integer, description: How many folders or paths could not be listed}
SandboxPage:
  type: object
  required: [items]
  properties:
    items: {type: array, items: {anyOf: [{$ref: Sandbox}, {$ref: DamagedSandbox}]}}
    nextPageToken: {type: string}
File:
  type: object
  required: [path, base64]
  additionalProperties: false
  properties:
    path: {type: string, minLength: 1, description: From the working folder}
    base64: {type: string, contentEncoding: base64}
Cell:
  type: object
  required: [code]
  additionalProperties: false
  properties:
    code: {type: string}
    files: {type: array, items: {$ref: File}}
    stdin: {type: string}
    hostFunctions: {$ref: HostFunctions}
    timeoutMs: {type: integer, minimum: 1, maximum: 86400000}
Execution:
  type: object
  required: [number, status, stdout, stderr, displays, files, notices]
  properties:
    number: {type: integer}
    status: {enum: [completed, interrupted, failed, timeout, cancelled]}
    interruptions: {type: array, items: {$ref: Interruption}}
    stdout: {type: string}
    stderr: {type: string}
    result: {type: object, description: Content by MIME type}
    displays: {type: array, items: {type: object}}
    files: {type: array, items: {$ref: File}}
    error:
      type: object
      required: [name, message, traceback]
      properties:
        name: {type: string}
        message: {type: string}
        traceback: {type: string}
        code: {type: string, description: "Of a ToolError, such as RUN_POLICY_DENIED"}
    notices:
      type: array
      items:
        type: object
        required: [code, message]
        properties:
          code: {enum: [output_truncated, rolled_back, variables_lost, files_omitted]}
          message: {type: string}
)yaml";

}  // namespace mantlet::server
