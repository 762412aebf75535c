# A workflow for a project that has coracle among its devDependencies. Copy it into .github/workflows/.
name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci

      - name: Install the chart on a throwaway cluster
        run: npx coracle exec --nodes 3 -- helm install app ./chart --wait

      - name: Look for the operator's bugs
        run: make build && npx coracle check -f config/crd/bases --step config/samples/small.yaml -- bin/manager

      - name: Start a cluster for the steps that follow
        run: |
          npx coracle up --detach --store memory --kubeconfig "$RUNNER_TEMP/kubeconfig" -f config/crd/bases
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - run: make test

      - name: Explain a failure
        if: failure()
        run: npx coracle diagnose --kubeconfig "$KUBECONFIG" --html diagnosis.html
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: diagnosis
          path: diagnosis.html
