"""The early answers of a hundred random resonant models, against runs to -100 dB."""

import pytest

from tests.support.resonators import assert_early_answer_holds, resonator


@pytest.mark.parametrize("seed", range(100))
def test_the_early_answer_is_that_of_a_run_to_the_end(tmp_path, seed):
    assert assert_early_answer_holds(resonator(seed), tmp_path) < 1
