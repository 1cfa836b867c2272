import numpy as np
import pytest
from support import MINILM, unit

import sifted
from sifted import SiftedError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = ["The wound is clean and dry, and there is no fever.", "No pain.", "She slept well."]


@pytest.mark.usefixtures("minilm_table")
def test_pooling_matches_transformers_and_sentence_transformers():
    model = transformers.AutoModel.from_pretrained(MINILM)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    with torch.no_grad():
        alone = [model(**tokenizer(text, return_tensors="pt"))[0][0, 0] for text in TEXTS]
    first = sifted.load_encoder(f"cls:{MINILM}")
    mean = sifted.load_encoder(f"mean:{MINILM}")
    default = sifted.load_encoder(MINILM)
    assert np.allclose(first.encode(TEXTS), torch.stack(alone), atol=1e-4)
    assert np.allclose(unit(mean.encode(TEXTS)), default.encode(TEXTS), atol=1e-4)
    words = ["fever", "afebrile"]
    assert first.knows(words) == default.knows(words) == [True, False]


def test_a_decoder_without_padding_or_cls(default_table, tmp_path):
    from tokenizers import Tokenizer

    library = Tokenizer.from_str(default_table.tokenizer.to_json())
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=library, eos_token="</s>")
    config = transformers.GPT2Config(vocab_size=32000, n_embd=8, n_layer=1, n_head=2)
    tokenizer.save_pretrained(tmp_path)
    transformers.GPT2Model(config).save_pretrained(tmp_path)
    encoder = sifted.load_encoder(str(tmp_path))
    assert np.allclose(encoder.encode(TEXTS)[1], encoder.encode(TEXTS[1:2])[0], atol=1e-5)
    with pytest.raises(SiftedError, match="Use mean:"):
        sifted.load_encoder(f"cls:{tmp_path}")


def test_a_folder_without_a_model_gives_a_clear_error(tmp_path):
    with pytest.raises(SiftedError, match="did not load"):
        sifted.load_encoder(str(tmp_path))
