"""What ai-cli knows, as data: phrasings in requests/, programs in programs/."""

import os

FOLDER = os.path.dirname(__file__)
