---
include: rocblas_common.yaml
Definitions:
  - &sizes
    - { scan: [ 32..64..32 ], M: *c_scan_value, N: 8, K: *c_scan_value }
Tests:
  - name: square
    function: gemm
    precision: *single_double_precisions
    transA: [ N, T ]
    transB: N
    matrix_size: *sizes
  - name: other
    function: axpy
    N: *defined_elsewhere
...
