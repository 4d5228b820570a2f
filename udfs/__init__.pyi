from .functions import cosine as cosine
from .functions import distance_difference as distance_difference
from .functions import euclidean as euclidean
from .functions import kendall_distance as kendall_distance
from .functions import kendall_matrix as kendall_matrix
from .functions import kendall_tau as kendall_tau
from .functions import rank_agreement as rank_agreement
from .functions import spearman as spearman
