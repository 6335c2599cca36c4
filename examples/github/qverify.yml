# A gate for each pull request. Copy this to .github/workflows/. It expects qverify as a submodule
# in third_party/qverify, and a qverify.toml at the top of the repository.
name: qverify

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true

      - name: Name the version of qverify
        id: version
        run: echo "commit=$(git -C third_party/qverify rev-parse HEAD)" >> "$GITHUB_OUTPUT"

      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/qverify
          key: qverify-${{ runner.arch }}-${{ steps.version.outputs.commit }}

      - name: Build qverify, once for each version
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          third_party/qverify/dev archive
          mkdir ~/qverify
          tar xf third_party/qverify/build/qverify-*.tar.gz -C ~/qverify --strip-components 1

      # Saved at once, since a gate that fails would save nothing.
      - uses: actions/cache/save@v4
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          path: ~/qverify
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - name: Build the kernel
        run: cc -std=c99 -O2 -shared -fPIC kernel.c -o libkernel.so

      - name: Check it
        run: >
          ~/qverify/bin/qverify check --config qverify.toml --markdown "$GITHUB_STEP_SUMMARY"
          --json report.json --junit report.xml --html report.html

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: qverify
          path: |
            report.*
            qverify-failures/
