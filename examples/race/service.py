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
import urllib.error
import urllib.request


class ServiceError(Exception):
    """The service gave no answer. The race repeats the call, and never marks it as wrong."""


def ask(prompt, question):
    """The first choice of the service's reply."""
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    body = {"model": os.environ["MODEL_NAME"], "messages": messages, "temperature": 0}
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("MODEL_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = urllib.request.Request(os.environ["MODEL_URL"], json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            return json.load(response)["choices"][0]
    except urllib.error.HTTPError as error:
        # The race reads the status and Retry-After. The body says what is wrong with a request.
        said = f"HTTP {error.code}"
        if wait := error.headers["Retry-After"]:
            said += f", Retry-After: {wait}"
        body = " ".join(error.read().decode("utf-8", "replace").split())
        raise ServiceError(f"{said}: {body}") from None


def evaluate(prompt, row):
    choice = ask(prompt, row["question"])
    if choice.get("finish_reason") == "length":
        # Text is no mark, so the race stops and shows it. Asking again would only pay again.
        # To count such a reply as a wrong answer, return False.
        return "The reply was cut short. Allow the model more tokens."
    answer = choice["message"].get("content") or ""  # A refusal has none, and is a wrong answer.
    return answer.strip().casefold() == str(row["answer"]).strip().casefold()


if __name__ == "__main__":
    # occamkit writes and reads UTF-8, whatever the locale is.
    sys.stderr.reconfigure(encoding="utf-8")
    asked = json.load(sys.stdin.buffer)
    try:
        print(evaluate(asked["candidate"], asked["row"]))
    except ServiceError as error:
        sys.exit(str(error))
