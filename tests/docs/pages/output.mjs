export default (stage) => {
  stage.write({ "result.json": { email: "kim@mail.example", note: "Paid from ACCT-123456" } });
  return {
    "createOutputGuard(": { after: "console.log(value);", prints: /email: '\[REDACTED\]'/ },
    "mantlet filter": { prints: /Paid from \[account\]/ },
  };
};
