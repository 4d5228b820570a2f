-- One row per model, property and word that has it, numbered so as to fill a matrix. Words that
-- fall on one vector count once, or leaving one out would leave its twin in.
with norms as (select * from {{ ref('word_norms') }}),

words as (
    select * from {{ ref('int_vocabulary') }}
    where is_usable
),

probed as (
    select
        model,
        norm,
        property,
        stand_in as word,
        if(is_frequency, log10(nullif(greatest(value, 0), 0)), value) as value,
        label,
        log10(frequency) as log_frequency,
        is_frequency
    from norms
    inner join words using (word)
    left join {{ ref('int_frequencies') }} using (word)
    qualify row_number() over (
        partition by model, norm, property, stand_in order by words.word <> stand_in, words.word
    ) = 1
)

select
    *,
    dense_rank() over (partition by model order by word) - 1 as word_number,
    dense_rank() over (partition by model order by norm, property) - 1 as property_number
from probed
