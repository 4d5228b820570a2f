-- A macro's arguments are pasted into its body. With the usual column names here, the call
-- vector(model, step, 'king') would compare each column with itself.
create table _vectors (_model varchar, _step bigint, _word varchar, _vector float[]);

comment on table _vectors is 'The rows behind embeddings and vector().';

create view embeddings as
select
    _model as model,
    _step as step,
    _word as word,
    (generate_subscripts(_vector, 1) - 1)::integer as dim,
    unnest(_vector) as value
from _vectors;

create macro vector(of_model, at_step, of_word) as (
    select _vector from _vectors
    where _model = of_model and _step = at_step and _word = nfc_normalize(of_word)
);
