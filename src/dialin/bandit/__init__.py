"""A/B tests: a bandit that can sit behind a real site.

`Bandit` checks each call and writes it to a book, which holds a row for each visitor and a `Tally` of
bounded size. `evidence` turns the tally into counts that can be compared fairly, and from those
`posterior` says what is known and `policy` splits the traffic.
"""

from dialin.bandit.bandit import Bandit
from dialin.bandit.book import Assignment, Offer
from dialin.bandit.posterior import ArmSummary, Verdict
from dialin.bandit.tally import Traffic

__all__ = ["ArmSummary", "Assignment", "Bandit", "Offer", "Traffic", "Verdict"]
