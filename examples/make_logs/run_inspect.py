"""Write Inspect AI logs into the working folder."""

from collections import Counter
from functools import partial

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import merge_eval_log_shards
from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import (
    SampleScore,
    Score,
    accuracy,
    aggregate,
    at_least,
    frequency,
    grouped,
    match,
    mean,
    metric,
    pass_at,
    pass_k,
    score_reducer,
    scorer,
    stderr,
)
from known import NUMBERS, WRONG, answer, number_in, question


def reply(model, calls, crash, slip, messages, *_):
    number = number_in(messages[-1].text)
    calls[number] += 1
    if number == crash:
        raise RuntimeError("The model is unavailable.")
    text = "0" if (number, calls[number]) == slip else answer(model, number)
    output = ModelOutput.from_content(model, text)
    output.usage = ModelUsage()  # Without it, the mock fetches a tokenizer.
    return output


@scorer(metrics={"right": [mean()], "length": [mean()]})
def parts():
    async def score(state, target):
        text = state.output.completion
        return Score(value={"right": text == target.text, "length": len(text)})

    return score


@scorer(metrics=[accuracy()])
def graded():
    """The three epochs of a sample get the digits of twice its id in base three."""

    async def score(state, target):
        return Score(value="IPC"[2 * state.sample_id // 3 ** (state.epoch - 1) % 3])

    return score


@score_reducer(name="last")
def last():
    return lambda scores: scores[-1]


@metric
def share_correct():
    def share(scores: list[SampleScore]) -> float:
        return sum(each.score.value == 1 for each in scores) / len(scores)

    return share


def measured_by(name, *metrics, key=None):
    """A scorer that gives six samples full credit, four partial credit and two none."""

    @scorer(metrics=list(metrics), name=name)
    def credit():
        async def score(state, target):
            value = "CCCCCCPPPPII"[state.sample_id - 1]
            return Score(value={key: value} if key else value)

        return score

    return credit()


def run_reducers():
    reducers = ["mean", "max", "min", "median", "mode", "majority", last()]
    reducers += [at_least(2, value=0.5), pass_at(2, value=0.5), pass_k(2, value=0.5)]
    epochs = inspect_ai.Epochs(3, reducers)
    run("large", "reducers", scorers=[graded()], epochs=epochs, log_format="json")


def run_metrics():
    strict = accuracy(lambda value: float(value in ("C", 1)))
    scorers = [
        measured_by("plain", stderr(), accuracy()),
        measured_by("spread", stderr(), frequency()),
        measured_by("strict", strict),
        measured_by("own", share_correct(), stderr()),
        measured_by("pooled", grouped(accuracy(), "size")),
        measured_by("pooled_strict", grouped(strict, "size")),
        measured_by("apart", grouped(accuracy(), "size", all=False)),
        measured_by("balanced", grouped(accuracy(), "size", all="groups")),
        measured_by("keyed", aggregate("credit", strict), key="credit"),
    ]
    run("large", "metrics", scorers=scorers, sized=True, log_format="json")


def run_shards():
    run("large", "merged/run.shards/0", sample_id=list(range(1, 7)))
    task = run("large", "merged/run.shards/1", limit=(6, 12))
    merge_eval_log_shards("inspect/merged/run.eval", task, sample_count=12)


def run(model, folder, *, crash=None, slip=None, scorers=(), chat=False, sized=False, **options):
    samples = [
        Sample(
            [ChatMessageUser(content=question(n))] if chat else question(n),
            target=str(2 * n),
            metadata={"size": "big" if n > 9 else "small"} if sized else None,
        )
        for n in NUMBERS
    ]
    outputs = partial(reply, model, Counter(), crash, slip)
    task = inspect_ai.Task(samples, scorer=[match(location="exact"), *scorers], name="sums")
    inspect_ai.eval(
        task,
        model=get_model(f"mockllm/{model}", custom_outputs=outputs),
        log_dir=f"inspect/{folder}",
        display="none",
        max_samples=1,
        **options,
    )
    return task


if __name__ == "__main__":
    for model in WRONG:
        run(model, "eval")
        run(model, "json", log_format="json")
    for model in ["medium", "large"]:
        run(model, "scorers", scorers=[parts()], chat=True)
    run("large", "epochs", epochs=2, slip=(3, 2))
    run("large", "sample_error", crash=4, fail_on_error=False)
    run("large", "halted", crash=9)
    run_reducers()
    run_metrics()
    run_shards()
