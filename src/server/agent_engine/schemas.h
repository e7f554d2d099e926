#pragma once

#include <string_view>

namespace mantlet::server::agent_engine {

// Requests may also spell each field in snake_case, and give null for one that they leave out.
inline constexpr std::string_view kSchemas = R"yaml(
GoogleError:
  type: object
  required: [error]
  properties:
    error:
      type: object
      required: [code, message, status, details]
      properties:
        code: {type: integer, description: The HTTP status}
        message: {type: string}
        status: {type: string, description: Such as NOT_FOUND}
        details:
          type: array
          items:
            type: object
            properties:
              "@type": {type: string}
              reason: {type: string, description: The code of the native error}
              domain: {const: mantlet}
GoogleOperation:
  type: object
  required: [name, done, response]
  properties:
    name: {type: string}
    done: {const: true}
    response: {type: object, description: The resource and its `@type`}
ReasoningEngine:
  type: object
  additionalProperties: false
  properties:
    name: {type: string, readOnly: true}
    displayName: {type: string}
    description: {type: string}
    labels: {type: object, additionalProperties: {type: string}}
    createTime: {type: string, format: date-time, readOnly: true}
    updateTime: {type: string, format: date-time, readOnly: true}
ReasoningEnginePage:
  type: object
  required: [reasoningEngines]
  properties:
    reasoningEngines: {type: array, items: {$ref: ReasoningEngine}}
    nextPageToken: {type: string}
SandboxEnvironment:
  type: object
  additionalProperties: false
  properties:
    name: {type: string, readOnly: true}
    displayName: {type: string}
    description: {type: string}
    owner: {type: string}
    spec:
      type: object
      additionalProperties: false
      properties:
        codeExecutionEnvironment:
          type: object
          additionalProperties: false
          properties:
            codeLanguage: {enum: [LANGUAGE_UNSPECIFIED, LANGUAGE_PYTHON, LANGUAGE_JAVASCRIPT]}
            machineConfig: {enum: [MACHINE_CONFIG_UNSPECIFIED, MACHINE_CONFIG_VCPU4_RAM4GIB]}
    sandboxEnvironmentSnapshot: {type: string, description: The name of a snapshot to start from}
    state: {enum: [STATE_RUNNING, STATE_PAUSED], readOnly: true}
    ttl: {type: string, pattern: '^[0-9.eE+-]+s$', writeOnly: true, description: Such as 3600s}
    createTime: {type: string, format: date-time, readOnly: true}
    updateTime: {type: string, format: date-time, readOnly: true}
    expireTime: {type: string, format: date-time}
SandboxEnvironmentPage:
  type: object
  required: [sandboxEnvironments]
  properties:
    sandboxEnvironments: {type: array, items: {$ref: SandboxEnvironment}}
    nextPageToken: {type: string}
SandboxEnvironmentSnapshot:
  type: object
  additionalProperties: false
  properties:
    name: {type: string, readOnly: true}
    displayName: {type: string}
    owner: {type: string}
    postSnapshotAction: {enum: [POST_SNAPSHOT_ACTION_UNSPECIFIED, RUNNING, PAUSE]}
    sourceSandboxEnvironment: {type: string, readOnly: true}
    parentSnapshot: {type: string, readOnly: true}
    ttl: {type: string, pattern: '^[0-9.eE+-]+s$', writeOnly: true}
    createTime: {type: string, format: date-time, readOnly: true}
    updateTime: {type: string, format: date-time, readOnly: true}
    expireTime: {type: string, format: date-time}
SandboxEnvironmentSnapshotPage:
  type: object
  required: [sandboxEnvironmentSnapshots]
  properties:
    sandboxEnvironmentSnapshots: {type: array, items: {$ref: SandboxEnvironmentSnapshot}}
    nextPageToken: {type: string}
SandboxEnvironmentTemplatePage:
  type: object
  required: [sandboxEnvironmentTemplates]
  properties: {sandboxEnvironmentTemplates: {type: array, maxItems: 0}}
Chunk:
  type: object
  additionalProperties: false
  description: A file if it has a file_name. Otherwise the code or the result, as JSON.
  properties:
    mimeType: {type: string}
    data: {type: string, description: In base64}
    metadata:
      type: object
      additionalProperties: false
      properties:
        attributes:
          type: object
          additionalProperties: false
          properties: {file_name: {type: string, description: In base64}}
ChunkInputs:
  type: object
  additionalProperties: false
  required: [inputs]
  properties: {inputs: {type: array, minItems: 1, items: {$ref: Chunk}}}
  examples: [{inputs: [{mimeType: application/json, data: eyJjb2RlIjogInByaW50KDEpIn0=}]}]
ChunkOutputs:
  type: object
  required: [outputs]
  properties: {outputs: {type: array, minItems: 1, items: {$ref: Chunk}}}
)yaml";

}  // namespace mantlet::server::agent_engine
