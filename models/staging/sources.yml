sources:
  - name: store
    description: The manifest that `wordtrace ingest` last wrote, and the rows that it selects.
    tables:
      - {name: embeddings, description: 'The stored vectors, one row per value.'}
      - {name: surprisal, description: 'The stored surprisals, one row per checkpoint and word.'}
      - {name: settings, description: The study's settings.}
      - {name: models, description: The entries of `models` and `vectors`.}
      - {name: checkpoints, description: 'Every step, with its status and the key of its rows.'}
      - {name: words, description: 'The tracked words, and why each is tracked.'}
      - {name: word_groups, description: The named groups under `words`.}
      - {name: word_tokens, description: Each word's tokens in each model.}
      - {name: benchmarks, description: The pair benchmarks.}
      - {name: pairs, description: 'The benchmarks'' pairs, and the study''s own.'}
      - {name: ratings, description: 'Each rater''s scores, where a benchmark has them.'}
      - {name: questions, description: The analogy questions.}
      - {name: senses, description: The senses of the words under `senses`.}
      - {name: bias_words, description: The word sets of the bias tests.}
      - {name: norms, description: The properties of words under `norms`.}
      - {name: _background, description: Words that are stored beside the tracked ones.}
