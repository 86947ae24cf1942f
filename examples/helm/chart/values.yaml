image: example.com/gateway/operator
