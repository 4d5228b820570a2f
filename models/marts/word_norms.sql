select
    norm,
    word,
    property,
    value,
    label,
    is_frequency
from {{ source('store', 'norms') }}
order by norm, property, word
