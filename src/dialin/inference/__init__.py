"""What the answers show by themselves: any effect at all, which parameters matter, and who agrees with whom.

The models that choose questions have firm priors, which save answers but would pass for findings. The model
here can also say that nothing matters.
"""

from dialin.inference.findings import Findings

__all__ = ["Findings"]
