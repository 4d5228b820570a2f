-- One row per run, word with an age, and predictor that the word has, numbered so as to fill a
-- matrix.
with ages as (
    select * from {{ ref('word_acquisition') }}
    where acquired_step is not null
),

predictors (predictor, word, value, label) as (
    select 'log_frequency', word, log10(frequency), null::varchar
    from {{ ref('int_frequencies') }}
    union all
    select distinct 'length', word, length_grapheme(word), null
    from ages
    union all
    select norm || '.' || property, word, value, label
    from {{ ref('word_norms') }}
    where not is_frequency
)

select
    model,
    dense_rank() over (partition by model order by predictor) - 1 as predictor_number,
    dense_rank() over (partition by model order by word) - 1 as word_number,
    predictor,
    value,
    label,
    log10(acquired_step) as age
from ages
inner join predictors using (word)
