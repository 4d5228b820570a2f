-- One row per model and analogy question that every model has the words for. As in gensim, case
-- is ignored: of a word's spellings, the first in `vocabulary` gives its vector.
with questions as (select * from {{ source('store', 'questions') }}),

spellings as (
    select
        model,
        upper(word) as capitals,
        first(stand_in order by vocabulary_rank nulls last, word) as stand_in
    from {{ ref('int_vocabulary') }}
    where is_shared
    group by all
),

question_words as (
    select
        benchmark,
        question_id,
        section,
        unnest([word_a, word_b, word_c] || answers) as word,
        generate_subscripts([word_a, word_b, word_c] || answers, 1) as place
    from questions
)

select
    model,
    benchmark,
    section,
    min(stand_in) filter (place = 1) as word_a,
    min(stand_in) filter (place = 2) as word_b,
    min(stand_in) filter (place = 3) as word_c,
    list_sort(list(upper(stand_in)) filter (place > 3)) as right_answers
from question_words
inner join spellings on upper(word) = capitals
group by model, benchmark, section, question_id
having count(*) filter (place <= 3) = 3 and max(place) > 3
