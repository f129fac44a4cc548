from collections import Counter

import pytest

from benchmarks import teacher_adapter
from consultflow.errors import SettingsError
from consultflow.models.embedding.adapters import Adapter
from consultflow.models.local.entailment import entailment
from consultflow.models.local.head import Head, head
from consultflow.settings.local import LocalSettings

WORDS = ["[PAD]", "[UNK]", "[SEP]", "the", "fee", "is", "fair", "unfair", "bus", "late", *map(str, range(100))]
PAIRS = [("the fee is fair", "the fee is unfair"), ("the bus is late " * 5, "late"), ("bus", "fee")]


def tiny_model(folder, labels):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    words.post_processor = processors.TemplateProcessing("$A [SEP]", "$A [SEP] $B [SEP]", [("[SEP]", 2)])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]", sep_token="[SEP]")
    torch.manual_seed(0)
    config = DebertaV2Config(
        vocab_size=len(WORDS), hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16,
        pooler_hidden_size=16, relative_attention=True, position_buckets=16, pos_att_type=["p2c", "c2p"],
        share_att_key=True, initializer_range=0.3, id2label=dict(enumerate(labels)),
    )  # fmt: skip
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


def test_scores_equal_the_unmodified_models(tmp_path):
    import torch
    from transformers import AutoModelForSequenceClassification

    tokenizer = tiny_model(tmp_path / "model", ["contradiction", "entailment", "neutral"])
    plain = AutoModelForSequenceClassification.from_pretrained(tmp_path / "model").eval()
    chances = [plain(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)[0, 1] for pair in PAIRS]
    expected = [0.65 * torch.logit(chance).item() + 1.2 for chance in chances]
    assert max(expected) - min(expected) > 0.1
    assert entailment(str(tmp_path / "model"), PAIRS, tmp_path).tolist() == pytest.approx(expected, abs=0.025)


def tuned(folder, monkeypatch, start, verdicts):
    fitted = teacher_adapter.train(start, [verdicts], folder / "adapter")
    monkeypatch.setattr("consultflow.models.local.entailment.head", lambda: fitted)
    monkeypatch.setattr("consultflow.models.local.entailment.ADAPTER", Adapter(folder / "adapter"))
    return fitted


def test_a_head_reads_the_names_words_at_its_own_layer(tmp_path, monkeypatch):
    from transformers import AutoModel

    tokenizer = tiny_model(tmp_path / "model", ["entailment", "other"])
    start = Head(str(tmp_path / "model"), 1, [0.1 * n - 0.7 for n in range(16)], 2.0, 0)
    fitted = tuned(tmp_path, monkeypatch, start, [])
    plain, expected = AutoModel.from_pretrained(fitted.model).eval(), []
    for text, name in PAIRS:
        states = plain(**tokenizer(text, name, return_tensors="pt"), output_hidden_states=True).hidden_states[1]
        expected.append(states[0, len(text.split()) : -1].mean(0).detach().numpy() @ fitted.weights + 2)
    assert max(expected) - min(expected) > 0.5
    assert entailment(fitted.model, PAIRS, tmp_path).tolist() == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("truth", [[True, False, True], [False, True, False]])
def test_the_teacher_gives_the_verdicts_that_its_adapter_was_taught(tmp_path, monkeypatch, truth):
    tiny_model(tmp_path / "model", ["entailment", "other"])
    monkeypatch.setattr(teacher_adapter, "_RATE", 0.02)
    monkeypatch.setattr(teacher_adapter, "_HEAD_RATE", 0)
    start = Head(str(tmp_path / "model"), 2, [0.1 * n - 0.7 for n in range(16)], 0.0, 0)
    fitted = tuned(tmp_path, monkeypatch, start, list(zip(PAIRS, truth, strict=True)) * 400)
    assert (entailment(fitted.model, PAIRS, tmp_path) > 0).tolist() == truth


def test_each_pass_of_the_real_adapters_training_has_many_true_and_false_verdicts():
    first, second = (Counter(true for _, true in verdicts) for verdicts in teacher_adapter.lessons([]))
    assert min(first[True], first[False]) > 5000
    assert min(second[True], second[False]) > 1000


def test_the_shipped_head_is_for_the_default_teacher():
    assert head().model == LocalSettings().teacher


def test_a_model_that_cannot_be_loaded_names_the_remedy(tmp_path):
    with pytest.raises(SettingsError, match=r"local\.teacher_budget to 0"):
        entailment(str(tmp_path / "absent"), PAIRS, tmp_path)


def test_a_classifier_of_another_kind_is_refused(tmp_path):
    tiny_model(tmp_path / "model", ["negative", "positive"])
    with pytest.raises(SettingsError, match="no 'entailment' label"):
        entailment(str(tmp_path / "model"), PAIRS, tmp_path)
