"""Train the adapter that teaches the writer to name themes: `python -m benchmarks.writer_adapter`.

It learns from the model-written themes in benchmarks/naming. In those files a line that starts with "# " is a
question, and each other line is a theme's name and four answers, divided by " | ".
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.fine_tuning import batches_of, save_adapter
from consultflow.models.embedding.pretrained import revision_of
from consultflow.models.local.naming.writer import ADAPTER, prompt_of
from consultflow.models.text.words import content_words
from consultflow.settings.local import WRITER

EXAMPLES = Path(__file__).with_name("naming")

_RANK, _SCALE = 4, 4
_PASSES = 2
"""The loss on the questions held out was 2.09 after one pass, and 2.05 after two."""
_RATE, _WARM_UP, _RATE_ENDS = 1.5e-3, 20, 3
"""The learning rate rises for this many steps, then falls as if to reach nothing after this many passes."""
_BATCH = 16
_GROUP_SIZES = (1, 2, 3, 3, 3, 4, 4, 4)
_WITH_STRANGER = 0.4
"""The share of larger groups with one answer from another theme, as real groups often have."""
_HELD_OUT = 40
"""One question in this many is kept out of training, to measure the loss on."""


class WrittenTheme(NamedTuple):
    name: str
    answers: list[str]


WrittenQuestion = tuple[str, list[WrittenTheme]]
Example = tuple[str, str]
"""A prompt, and the name to write."""


def read_examples(folder: Path = EXAMPLES) -> list[WrittenQuestion]:
    questions: list[WrittenQuestion] = []
    for path in sorted(folder.glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                questions.append((line.removeprefix("# "), []))
            else:
                name, *answers = line.split(" | ")
                questions[-1][1].append(WrittenTheme(name, answers))
    return questions


def draw_examples(questions: Sequence[WrittenQuestion], chance: random.Random) -> Iterator[Example]:
    """One group of answers for each theme. A stranger is never first, where a real group has its central point."""
    for question, themes in questions:
        for theme in themes:
            group = chance.sample(theme.answers, chance.choice(_GROUP_SIZES))
            if len(group) > 2 and chance.random() < _WITH_STRANGER:
                words = set(content_words(" ".join(group)))
                others = [answer for other in themes if other != theme for answer in other.answers]
                stranger = max(others, key=lambda text: len(words.intersection(content_words(text))) + chance.random())
                group[chance.randrange(1, len(group))] = stranger
            yield prompt_of(question, group), theme.name


def train(questions: Sequence[WrittenQuestion], output: Path) -> None:
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, get_linear_schedule_with_warmup

    torch.manual_seed(0)
    chance, revision = random.Random(0), revision_of(WRITER)
    tokenizer = AutoTokenizer.from_pretrained(WRITER, revision=revision)
    base = AutoModelForSeq2SeqLM.from_pretrained(WRITER, revision=revision, dtype=torch.bfloat16)
    # Dropout stays off. Training is too short to need it, and it is slow on a processor.
    model = get_peft_model(base, LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules="all-linear")).eval()

    def loss_on(batch: Sequence[Example]) -> Any:
        prompts, names = zip(*batch, strict=True)
        inputs = tokenizer(list(prompts), text_target=list(names), padding=True, return_tensors="pt")
        inputs["labels"][inputs["labels"] == tokenizer.pad_token_id] = -100
        with torch.autocast("cpu", torch.bfloat16):
            return model(**inputs, use_cache=False).loss

    def batches(own: Sequence[WrittenQuestion]) -> list[list[Example]]:
        return batches_of(list(draw_examples(own, chance)), _BATCH, lambda example: len(example[0]), chance)

    held_out = batches(questions[::_HELD_OUT])
    taught = [question for n, question in enumerate(questions) if n % _HELD_OUT]
    rounds = [batches(taught) for _ in range(_PASSES)]
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, _RATE, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, _WARM_UP, _RATE_ENDS * len(rounds[0]))
    for number, own in enumerate(rounds, 1):
        for batch in own:
            loss_on(batch).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        with torch.no_grad():
            loss = sum(loss_on(batch).item() for batch in held_out) / len(held_out)
        print(f"Pass {number}: loss {loss:.3f} a token on the questions held out", flush=True)
    save_adapter(model, output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ADAPTER.folder)
    train(read_examples(), parser.parse_args().output)


if __name__ == "__main__":
    main()
