apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: Website
    plural: websites
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: integer
          jsonPath: .status.ready
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              properties:
                image:
                  type: string
                  x-kubernetes-validations:
                    - rule: "!self.endsWith(':latest')"
                      message: pin the image to a version
                replicas:
                  type: integer
                  default: 1
                  minimum: 0
            status:
              type: object
              properties:
                ready:
                  type: integer
