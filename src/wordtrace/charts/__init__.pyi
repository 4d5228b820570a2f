from .associations import bias as bias
from .atlas import word_map as word_map
from .change import changes as changes
from .distances import distance as distance
from .learning import acquisition as acquisition
from .learning import predictors as predictors
from .learning import probes as probes
from .learning import surprisal as surprisal
from .lives import word as word
from .pairs import agreement as agreement
from .pairs import pair as pair
from .plane import projection as projection
from .saving import save as save
from .spaces import alignment as alignment
from .spaces import geometry as geometry
from .stages import timeline as timeline
from .summaries import comparison as comparison
from .summaries import layers as layers
from .summaries import milestones as milestones
from .uses import analogies as analogies
from .uses import neighbors as neighbors
from .words import senses as senses
from .words import settling as settling
from .words import straightness as straightness

FIGURES: list[str]
