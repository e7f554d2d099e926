policy: policy.yaml

# The label belongs to the checkout, and not to one process. Otherwise the agent could leave the
# secret in a source file, for its next session to post.
context:
  task: { id: checkout }

# The kernel holds each file server to its folder. So whatever path or link the model names,
# private files come only through `private`, and neither server can send anything itself.
mcpServers:
  repo:
    command: node
    args:
      [
        &server ../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js,
        "${WORKSPACE}/repo",
      ]
    read: [../../node_modules]
    write: ["${WORKSPACE}/repo"]
    network: false
  private:
    command: node
    args: [*server, "${WORKSPACE}/private"]
    read: [../../node_modules, "${WORKSPACE}/private"]
    write: []
    network: false
  tracker:
    url: ${TRACKER_URL}
