"""The KCL search. It is handed a test and a measure, and knows nothing of kernels."""
