-- One row per model and word of the 2D picture that it knows.
with paired as (select unnest([word_a, word_b]) as word from {{ ref('shown_pairs') }})

select
    model,
    word
from {{ ref('word_tokens') }}
where n_tokens > 0 and (is_own or word in (select word from paired))
