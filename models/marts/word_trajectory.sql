{{ config(materialized='view') }}

select
    model,
    step,
    word,
    cosine_to_final,
    distance_to_final
from {{ ref('int_word_movement') }}
