"""Fine-tuning the teacher and its head, for `benchmarks.teacher_head`.

They learn from coded questions and from the model-written verdicts in benchmarks/verdicts. In those files a line that
starts with "# " is a question. Each other line is an answer and some names, divided by " | ". A name starts with "+ "
if the answer makes its point, and with "- " if not.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.fine_tuning import batches_of, save_adapter
from consultflow.models.embedding.pretrained import revision_of
from consultflow.models.local.entailment import name_states, narrow_positions, pair_of
from consultflow.models.local.head import Head
from consultflow.models.local.pair_cache import Pair

VERDICTS = Path(__file__).with_name("verdicts")

_RANK, _SCALE = 8, 2
_TUNED_LAYERS = 9
"""Those below are left alone, which saves a third of the time."""
_RATE, _HEAD_RATE, _WARM_UP = 6e-4, 2e-4, 30
_BATCH = 24
_MOST_TOKENS = 96
_REPORTED_STEPS = 50
_REVISED = 2000
"""How many verdicts of the first pass are taught again in the second."""
_MARKS = {"+ ": True, "- ": False}

Verdict = tuple[Pair, bool]


def read_verdicts(folder: Path) -> Iterator[Verdict]:
    question = ""
    for path in sorted(folder.glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("# "):
                question = line.removeprefix("# ")
            else:
                answer, *names = line.split(" | ")
                yield from ((pair_of(question, answer, name[2:]), _MARKS[name[:2]]) for name in names)


def lessons(coded: Sequence[Verdict]) -> list[list[Verdict]]:
    """What to teach in each pass. In the first, near misses share more words with a name than true answers do, and
    the teacher learns to distrust shared words. The second undoes that."""
    indirect = [*read_verdicts(VERDICTS / "indirect"), *coded]
    return [indirect, [*read_verdicts(VERDICTS / "literal"), *random.Random(0).sample(indirect, _REVISED)]]


def train(start: Head, passes: Sequence[Sequence[Verdict]], output: Path) -> Head:
    """Fit a new adapter along with the head given. Saves the adapter and returns the new head."""
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModel, AutoTokenizer

    torch.manual_seed(0)
    source: dict[str, Any] = {"revision": revision_of(start.model)}
    tokenizer = AutoTokenizer.from_pretrained(start.model, **source)
    base = AutoModel.from_pretrained(start.model, num_hidden_layers=start.layer, dtype=torch.bfloat16, **source)
    tuned = "|".join(map(str, range(start.layer)[-_TUNED_LAYERS:]))
    layers = rf"encoder\.layer\.({tuned})\..*(_proj|dense)"
    # Dropout stays off. Training is too short to need it.
    model = get_peft_model(base, LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=layers)).eval()
    for verdicts in passes:
        start = _one_pass(tokenizer, model, start, verdicts)
    save_adapter(model, output)
    return start


def _one_pass(tokenizer: Any, model: Any, start: Head, verdicts: Sequence[Verdict]) -> Head:
    import torch
    from transformers import get_linear_schedule_with_warmup

    adapter = [weight for weight in model.parameters() if weight.requires_grad]
    weights, offset = (torch.nn.Parameter(torch.tensor(part)) for part in (start.weights, start.offset))
    batches = batches_of(verdicts, _BATCH, lambda verdict: len(tokenizer(*verdict[0]).input_ids), random.Random(0))
    optimiser = torch.optim.AdamW([{"params": adapter}, {"params": [weights, offset], "lr": _HEAD_RATE}], _RATE)
    schedule, losses = get_linear_schedule_with_warmup(optimiser, _WARM_UP, len(batches)), []
    for step, batch in enumerate(batches, 1):
        pairs, truth = zip(*batch, strict=True)
        inputs = tokenizer(list(pairs), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        narrow_positions(model.get_base_model(), inputs.input_ids.shape[1])
        with torch.autocast("cpu", torch.bfloat16):
            states = name_states(tokenizer, model, inputs)
        loss = torch.nn.BCEWithLogitsLoss()(states @ weights + offset, torch.tensor(truth).float())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(adapter, 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % _REPORTED_STEPS == 0:
            print(f"teacher, step {step} of {len(batches)}: loss {fmean(losses[-_REPORTED_STEPS:]):.3f}", flush=True)
    return replace(start, weights=weights.tolist(), offset=offset.item())
