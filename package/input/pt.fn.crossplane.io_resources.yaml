# Generated from the Rust types by `make crds`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resources.pt.fn.crossplane.io
spec:
  group: pt.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: Resources
    listKind: ResourcesList
    plural: resources
    singular: resources
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Composes resources from templates, with patches and transforms.
        properties:
          apiVersion:
            type: string
          environment:
            properties:
              patches:
                items:
                  properties:
                    combine:
                      properties:
                        strategy:
                          type: string
                        string:
                          properties:
                            fmt:
                              type: string
                          type: object
                        variables:
                          items:
                            properties:
                              fromFieldPath:
                                type: string
                            type: object
                          type: array
                      type: object
                    fromFieldPath:
                      type: string
                    patchSetName:
                      type: string
                    policy:
                      properties:
                        fromFieldPath:
                          type: string
                        mergeOptions:
                          properties:
                            appendSlice:
                              type: boolean
                            keepMapValues:
                              type: boolean
                          type: object
                        toFieldPath:
                          type: string
                      type: object
                    toFieldPath:
                      type: string
                    transforms:
                      items:
                        properties:
                          convert:
                            properties:
                              format:
                                type: string
                              toType:
                                type: string
                            type: object
                          map:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          match:
                            properties:
                              fallbackTo:
                                type: string
                              fallbackValue:
                                x-kubernetes-preserve-unknown-fields: true
                              patterns:
                                items:
                                  properties:
                                    literal:
                                      type: string
                                    regexp:
                                      type: string
                                    result:
                                      x-kubernetes-preserve-unknown-fields: true
                                    type:
                                      type: string
                                  type: object
                                type: array
                            type: object
                          math:
                            properties:
                              clampMax:
                                type: integer
                              clampMin:
                                type: integer
                              multiply:
                                type: integer
                              type:
                                type: string
                            type: object
                          string:
                            properties:
                              convert:
                                type: string
                              fmt:
                                type: string
                              join:
                                properties:
                                  separator:
                                    type: string
                                type: object
                              regexp:
                                properties:
                                  group:
                                    type: integer
                                  match:
                                    type: string
                                type: object
                              replace:
                                properties:
                                  replace:
                                    type: string
                                  search:
                                    type: string
                                type: object
                              trim:
                                type: string
                              type:
                                type: string
                            type: object
                          type:
                            type: string
                        type: object
                      type: array
                    type:
                      type: string
                  type: object
                type: array
            type: object
          kind:
            type: string
          metadata:
            type: object
          patchSets:
            items:
              properties:
                name:
                  type: string
                patches:
                  items:
                    properties:
                      combine:
                        properties:
                          strategy:
                            type: string
                          string:
                            properties:
                              fmt:
                                type: string
                            type: object
                          variables:
                            items:
                              properties:
                                fromFieldPath:
                                  type: string
                              type: object
                            type: array
                        type: object
                      fromFieldPath:
                        type: string
                      patchSetName:
                        type: string
                      policy:
                        properties:
                          fromFieldPath:
                            type: string
                          mergeOptions:
                            properties:
                              appendSlice:
                                type: boolean
                              keepMapValues:
                                type: boolean
                            type: object
                          toFieldPath:
                            type: string
                        type: object
                      toFieldPath:
                        type: string
                      transforms:
                        items:
                          properties:
                            convert:
                              properties:
                                format:
                                  type: string
                                toType:
                                  type: string
                              type: object
                            map:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            match:
                              properties:
                                fallbackTo:
                                  type: string
                                fallbackValue:
                                  x-kubernetes-preserve-unknown-fields: true
                                patterns:
                                  items:
                                    properties:
                                      literal:
                                        type: string
                                      regexp:
                                        type: string
                                      result:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type:
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            math:
                              properties:
                                clampMax:
                                  type: integer
                                clampMin:
                                  type: integer
                                multiply:
                                  type: integer
                                type:
                                  type: string
                              type: object
                            string:
                              properties:
                                convert:
                                  type: string
                                fmt:
                                  type: string
                                join:
                                  properties:
                                    separator:
                                      type: string
                                  type: object
                                regexp:
                                  properties:
                                    group:
                                      type: integer
                                    match:
                                      type: string
                                  type: object
                                replace:
                                  properties:
                                    replace:
                                      type: string
                                    search:
                                      type: string
                                  type: object
                                trim:
                                  type: string
                                type:
                                  type: string
                              type: object
                            type:
                              type: string
                          type: object
                        type: array
                      type:
                        type: string
                    type: object
                  type: array
              type: object
            type: array
          resources:
            items:
              properties:
                base:
                  x-kubernetes-preserve-unknown-fields: true
                connectionDetails:
                  items:
                    properties:
                      fromConnectionSecretKey:
                        type: string
                      fromFieldPath:
                        type: string
                      name:
                        type: string
                      type:
                        type: string
                      value:
                        type: string
                    type: object
                  type: array
                name:
                  type: string
                patches:
                  items:
                    properties:
                      combine:
                        properties:
                          strategy:
                            type: string
                          string:
                            properties:
                              fmt:
                                type: string
                            type: object
                          variables:
                            items:
                              properties:
                                fromFieldPath:
                                  type: string
                              type: object
                            type: array
                        type: object
                      fromFieldPath:
                        type: string
                      patchSetName:
                        type: string
                      policy:
                        properties:
                          fromFieldPath:
                            type: string
                          mergeOptions:
                            properties:
                              appendSlice:
                                type: boolean
                              keepMapValues:
                                type: boolean
                            type: object
                          toFieldPath:
                            type: string
                        type: object
                      toFieldPath:
                        type: string
                      transforms:
                        items:
                          properties:
                            convert:
                              properties:
                                format:
                                  type: string
                                toType:
                                  type: string
                              type: object
                            map:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            match:
                              properties:
                                fallbackTo:
                                  type: string
                                fallbackValue:
                                  x-kubernetes-preserve-unknown-fields: true
                                patterns:
                                  items:
                                    properties:
                                      literal:
                                        type: string
                                      regexp:
                                        type: string
                                      result:
                                        x-kubernetes-preserve-unknown-fields: true
                                      type:
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            math:
                              properties:
                                clampMax:
                                  type: integer
                                clampMin:
                                  type: integer
                                multiply:
                                  type: integer
                                type:
                                  type: string
                              type: object
                            string:
                              properties:
                                convert:
                                  type: string
                                fmt:
                                  type: string
                                join:
                                  properties:
                                    separator:
                                      type: string
                                  type: object
                                regexp:
                                  properties:
                                    group:
                                      type: integer
                                    match:
                                      type: string
                                  type: object
                                replace:
                                  properties:
                                    replace:
                                      type: string
                                    search:
                                      type: string
                                  type: object
                                trim:
                                  type: string
                                type:
                                  type: string
                              type: object
                            type:
                              type: string
                          type: object
                        type: array
                      type:
                        type: string
                    type: object
                  type: array
                readinessChecks:
                  items:
                    properties:
                      fieldPath:
                        type: string
                      matchCondition:
                        properties:
                          status:
                            type: string
                          type:
                            type: string
                        type: object
                      matchInteger:
                        type: integer
                      matchString:
                        type: string
                      type:
                        type: string
                    type: object
                  type: array
              type: object
            type: array
          ttl:
            type: string
          writeConnectionSecretToRef:
            properties:
              name:
                type: string
              namespace:
                type: string
              patches:
                items:
                  properties:
                    combine:
                      properties:
                        strategy:
                          type: string
                        string:
                          properties:
                            fmt:
                              type: string
                          type: object
                        variables:
                          items:
                            properties:
                              fromFieldPath:
                                type: string
                            type: object
                          type: array
                      type: object
                    fromFieldPath:
                      type: string
                    patchSetName:
                      type: string
                    policy:
                      properties:
                        fromFieldPath:
                          type: string
                        mergeOptions:
                          properties:
                            appendSlice:
                              type: boolean
                            keepMapValues:
                              type: boolean
                          type: object
                        toFieldPath:
                          type: string
                      type: object
                    toFieldPath:
                      type: string
                    transforms:
                      items:
                        properties:
                          convert:
                            properties:
                              format:
                                type: string
                              toType:
                                type: string
                            type: object
                          map:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            type: object
                          match:
                            properties:
                              fallbackTo:
                                type: string
                              fallbackValue:
                                x-kubernetes-preserve-unknown-fields: true
                              patterns:
                                items:
                                  properties:
                                    literal:
                                      type: string
                                    regexp:
                                      type: string
                                    result:
                                      x-kubernetes-preserve-unknown-fields: true
                                    type:
                                      type: string
                                  type: object
                                type: array
                            type: object
                          math:
                            properties:
                              clampMax:
                                type: integer
                              clampMin:
                                type: integer
                              multiply:
                                type: integer
                              type:
                                type: string
                            type: object
                          string:
                            properties:
                              convert:
                                type: string
                              fmt:
                                type: string
                              join:
                                properties:
                                  separator:
                                    type: string
                                type: object
                              regexp:
                                properties:
                                  group:
                                    type: integer
                                  match:
                                    type: string
                                type: object
                              replace:
                                properties:
                                  replace:
                                    type: string
                                  search:
                                    type: string
                                type: object
                              trim:
                                type: string
                              type:
                                type: string
                            type: object
                          type:
                            type: string
                        type: object
                      type: array
                    type:
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
