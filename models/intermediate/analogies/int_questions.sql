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

alternatives as (
    select *, upper(unnest(answers)) as capitals from questions
),

answers as (
    select
        model,
        benchmark,
        question_id,
        list(upper(stand_in) order by stand_in) as right_answers
    from alternatives
    inner join spellings using (capitals)
    group by all
)

select
    answers.model,
    benchmark,
    section,
    a.stand_in as word_a,
    b.stand_in as word_b,
    c.stand_in as word_c,
    right_answers
from questions
inner join answers using (benchmark, question_id)
inner join spellings as a on answers.model = a.model and upper(questions.word_a) = a.capitals
inner join spellings as b on answers.model = b.model and upper(questions.word_b) = b.capitals
inner join spellings as c on answers.model = c.model and upper(questions.word_c) = c.capitals
