select
    word_group,
    word
from {{ source('store', 'word_groups') }}
