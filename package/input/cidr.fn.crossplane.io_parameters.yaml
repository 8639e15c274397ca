# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: parameters.cidr.fn.crossplane.io
spec:
  group: cidr.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Parameters
    listKind: ParametersList
    plural: parameters
    singular: parameters
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Calculates subnets or an address, and writes them to the XR.
        properties:
          apiVersion:
            type: string
          cidrFunc:
            description: What to calculate. cidrhost, cidrnetmask, cidrsubnet, cidrsubnets, cidrsubnetloop or multiprefixloop.
            type: string
          cidrFuncField:
            description: The XR's field that holds cidrFunc, and overrides it.
            type: string
          hostNum:
            description: For cidrhost, the address's number in the prefix. 0 is the first, and -1 the last.
            type: integer
          hostNumField:
            description: The XR's field that holds hostNum.
            type: string
          kind:
            type: string
          metadata:
            type: object
          multiPrefix:
            description: For multiprefixloop, the networks to split. No two may have the same prefix.
            items:
              properties:
                newBits:
                  description: By how many bits each subnet's prefix is longer. With 8, a /16 gives a /24.
                  items:
                    type: integer
                  type: array
                offset:
                  description: The new bits of a first subnet that is left unused.
                  type: integer
                prefix:
                  description: The network to start from, such as 10.0.0.0/16.
                  type: string
              type: object
            type: array
          multiPrefixField:
            description: The XR's field that holds multiPrefix.
            type: string
          netNum:
            description: For cidrsubnet, the subnet's number, from 0.
            type: integer
          netNumCount:
            description: For cidrsubnetloop, how many subnets to give.
            type: integer
          netNumCountField:
            description: The XR's field that holds netNumCount.
            type: string
          netNumField:
            description: The XR's field that holds netNum.
            type: string
          netNumItems:
            description: For cidrsubnetloop, a list, such as of zones, with one item for each subnet to give.
            items:
              type: string
            type: array
          netNumItemsField:
            description: The XR's field that holds netNumItems.
            type: string
          newBits:
            description: By how many bits each subnet's prefix is longer. With 8, a /16 gives a /24.
            items:
              type: integer
            type: array
          newBitsField:
            description: The XR's field that holds newBits.
            type: string
          offset:
            description: For cidrsubnetloop, the number of the first subnet.
            type: integer
          offsetField:
            description: The XR's field that holds offset.
            type: string
          outputField:
            description: The XR's field that gets the result. The default is status.atFunction.cidr.
            type: string
          prefix:
            description: The network to start from, such as 10.0.0.0/16.
            type: string
          prefixField:
            description: The field that holds prefix. It is the XR's, unless it starts with desired.composite.resource., desired.resources.NAME.resource. or context.
            type: string
          ttl:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
        type: object
    served: true
    storage: true
