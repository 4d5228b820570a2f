select
    word,
    frequency
from {{ ref('int_frequencies') }}
order by word
