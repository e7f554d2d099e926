export default async (stage) => {
  await stage.sh("mantlet policy init");
  return {
    "guard.protectTool": {
      after: "console.log(await refund({ cents: 5 }, context));",
      prints: /^refunded 5$/m,
    },
  };
};
