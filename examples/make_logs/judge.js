// A promptfoo grader that passes every answer, but is unavailable where the rubric says "down".
module.exports = class Judge {
  id() {
    return "judge";
  }

  async callApi(prompt) {
    if (prompt.includes("The judge is down")) return { error: "The judge is unavailable." };
    return { output: JSON.stringify({ pass: true, score: 1, reason: "It is polite." }) };
  }
};
