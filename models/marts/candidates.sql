-- One row per model and word that all models share. As a view, it is current in any dbt run.
{{ config(materialized='view') }}

select
    model,
    stand_in as word,
    list(int_vocabulary.word order by int_vocabulary.word) as stands_for
from {{ ref('int_vocabulary') }} as int_vocabulary
group by model, stand_in
having bool_or(is_shared)
order by model, stand_in
