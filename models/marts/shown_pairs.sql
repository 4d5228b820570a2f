-- The pairs in the 2D picture: the study's own or, if it has no words of its own, five drawn by
-- a hash, which is a seed that no upgrade changes.
with coverage as (select * from {{ ref('pair_coverage') }}),

words as (select * from {{ source('store', 'words') }}),

benchmarks as (select * from {{ source('store', 'benchmarks') }}),

rated as (
    select
        least(word_a, word_b) as low_word,
        greatest(word_a, word_b) as high_word,
        first(coverage order by position, pair_id) as pair
    from coverage
    inner join benchmarks using (benchmark)
    where score is not null and word_a <> word_b and not in_context
    group by all
),

own as (
    select distinct
        word_a,
        word_b,
        pair.benchmark,
        pair.score
    from coverage
    left join rated
        on least(word_a, word_b) = low_word and greatest(word_a, word_b) = high_word
    where coverage.score is null
),

drawn as (
    select
        pair.word_a,
        pair.word_b,
        pair.benchmark,
        pair.score
    from rated
    inner join benchmarks on pair.benchmark = benchmarks.benchmark
    where
        pair.scored and not exists (
            select 1 from words
            where is_own
        )
    order by position, md5(low_word || ' ' || high_word)
    limit 5
)

select * from own
union all
select * from drawn
order by all
