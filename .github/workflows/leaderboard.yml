name: Leaderboard

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * *" # Takes up entries that a time budget left pending.
  workflow_dispatch:

permissions: {}

# Runs take turns. GitHub drops all but the newest waiting run, which loses nothing: each run starts
# from the newest main, and scores whatever is outstanding.
concurrency:
  group: leaderboard
  cancel-in-progress: false

jobs:
  recheck:
    name: Check the merged pull request again
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: read # To learn who wrote the pull request.
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Find the author of a merged entry
        id: merged
        if: github.event_name == 'push' && !github.event.created && !github.event.forced
        env:
          GH_TOKEN: ${{ github.token }}
          BEFORE: ${{ github.event.before }}
        run: |
          if ! git diff --quiet "$BEFORE" HEAD -- 'submissions/*/*/*'; then
            author=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '.[0].user.login // ""')
            echo "author=$author" >> "$GITHUB_OUTPUT"
          fi
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        if: steps.merged.outputs.author
        with:
          python-version: "3.11"
      - name: Check form, ids, ownership and quota
        if: steps.merged.outputs.author
        env:
          BEFORE: ${{ github.event.before }}
          AUTHOR: ${{ steps.merged.outputs.author }}
        run: |
          pip install --constraint constraints.txt .
          vdm-bench data fetch demeter && vdm-bench data fetch dionysus || echo "Going on without the official ids."
          vdm-bench leaderboard check --base "$BEFORE" --author "$AUTHOR"

  # The only job with the key. It cannot push, and uses no cache: forks can read main's caches.
  score:
    name: Score new entries
    needs: recheck
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    environment: scoring
    permissions:
      contents: read
    outputs:
      exported: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt ".[paper,vectors]"
      - name: Fetch the official gold
        continue-on-error: true # A board without its gold keeps its stored results.
        run: vdm-bench data fetch demeter && vdm-bench data fetch dionysus
      - name: Fetch the sets that score word vectors
        continue-on-error: true
        run: vdm-bench vectors fetch --data "$RUNNER_TEMP/words"
      - name: Check each entry, and score it
        env:
          VDM_BENCH_KEY: ${{ secrets.VDM_BENCH_KEY }}
        run: >-
          vdm-bench leaderboard update --time-budget 18000
          --data "$RUNNER_TEMP/words" --export "$RUNNER_TEMP/results"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        id: upload
        if: ${{ !cancelled() }} # One refused entry does not hold back the others' results.
        with:
          name: results
          path: ${{ runner.temp }}/results
          if-no-files-found: error

  publish:
    name: Commit the results, and publish the site
    needs: score
    if: ${{ !cancelled() && needs.score.outputs.exported }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    permissions:
      contents: write # To commit the results.
      pages: write # To publish the site.
      id-token: write # GitHub Pages asks who is publishing.
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: main
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt .
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5.0.0
        with:
          name: results
          path: ${{ runner.temp }}/results
      - name: Commit the results
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          vdm-bench leaderboard publish "$RUNNER_TEMP/results"
      - run: vdm-bench site build --out _site
      - uses: actions/upload-pages-artifact@7b1f4a764d45c48632c6b24a0339c27f5614fb0b # v4.0.0
        with:
          path: _site
      - uses: actions/deploy-pages@d6db90164ac5ed86f2b6aed7e0febac5b3c0c03e # v4.0.5
        id: deploy
