"""Many spectra with poor starts."""

from tests.support.fitting import survey_spectra


def test_poor_starts_reach_the_best_minimum_or_are_flagged(tmp_path):
    reached, flagged = survey_spectra(tmp_path, range(1000, 1200))
    print(f"{reached.sum()} of 200 reach the best minimum, and {flagged[reached].sum()} of those are flagged")
    assert reached.mean() >= 0.9 and flagged[~reached].all() and flagged[reached].mean() < 0.02
