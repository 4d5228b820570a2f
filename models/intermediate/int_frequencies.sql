-- One row per word that is known to occur. All counts come from one place: a column of `norms`
-- if there is one, or else the text of `surprisal`.
select
    word,
    value as frequency
from {{ ref('word_norms') }}
where is_frequency and value > 0
qualify rank() over (order by norm = 'surprisal', norm, property) = 1
