models:
  - name: analogy_totals
    description: One row per checkpoint and question file, over all its sections.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step.
      - name: benchmark
        description: The question file's name in study.yml.
      - name: n_listed
        description: The questions that the file lists.
      - name: n_questions
        description: Those that every model has the words for.
      - name: n_correct
        description: Those answered correctly.
      - name: n_candidates
        description: The words that the guesses were chosen among.
      - name: accuracy
        description: '`n_correct` over `n_questions`.'
