"""Marks one answer of a model behind an HTTP service that takes chat completions.

    export MODEL_URL=http://127.0.0.1:8000/v1/chat/completions MODEL_NAME=my-model
    occamkit race --candidates prompts.json --rows rows.jsonl --run "python service.py" \\
        --journal race.db --concurrency 8 --timeout 60

prompts.json maps names to system prompts, and each row has a "question" and an "answer". If the
service needs a key, put it in MODEL_KEY.
"""

import json
import os
import sys
import urllib.request


def evaluate(prompt, row):
    """An error of the service is raised, so that the call is repeated and not marked as wrong."""
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": row["question"]}]
    body = {"model": os.environ["MODEL_NAME"], "messages": messages, "temperature": 0}
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("MODEL_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(os.environ["MODEL_URL"], json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        answer = json.load(response)["choices"][0]["message"]["content"]
    return answer.strip().lower() == str(row["answer"]).lower()


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    print(int(evaluate(asked["candidate"], asked["row"])))
