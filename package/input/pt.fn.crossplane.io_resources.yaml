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
            description: Patches between the XR and the environment, which run before any resource's.
            properties:
              patches:
                description: The patches to apply, in order.
                items:
                  properties:
                    combine:
                      description: How a combining patch makes one value of several fields.
                      properties:
                        strategy:
                          description: Must be string.
                          type: string
                        string:
                          description: The format that combines them.
                          properties:
                            fmt:
                              description: A format as Go's fmt takes it, such as %s-%d.
                              type: string
                          type: object
                        variables:
                          description: The fields to combine, in order.
                          items:
                            properties:
                              fromFieldPath:
                                description: The field to read, such as spec.ports[0].name.
                                type: string
                            type: object
                          type: array
                      type: object
                    fromFieldPath:
                      description: The field to read, such as spec.ports[0].name.
                      type: string
                    patchSetName:
                      description: The set to insert, for the type PatchSet.
                      type: string
                    policy:
                      description: What to do about a missing or an existing value.
                      properties:
                        fromFieldPath:
                          description: Optional, the default, skips the patch if the field is missing. Required holds back a new resource.
                          type: string
                        mergeOptions:
                          description: Refused. Use toFieldPath beside it.
                          properties:
                            appendSlice:
                              description: Refused. Use policy.toFieldPath.
                              type: boolean
                            keepMapValues:
                              description: Refused. Use policy.toFieldPath.
                              type: boolean
                          type: object
                        toFieldPath:
                          description: Replace, the default, MergeObjects, MergeObjectsAppendArrays, ForceMergeObjects or ForceMergeObjectsAppendArrays.
                          type: string
                      type: object
                    toFieldPath:
                      description: The field to write. The default is fromFieldPath.
                      type: string
                    transforms:
                      description: The changes to the value between reading and writing, in order.
                      items:
                        properties:
                          convert:
                            description: Converts the value to another type.
                            properties:
                              format:
                                description: How to read a string. none, the default, quantity or json.
                                type: string
                              toType:
                                description: One of string, bool, int, int64, float64, object and array.
                                type: string
                            type: object
                          map:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: A result for each string. Any other input fails.
                            type: object
                          match:
                            description: Gives the result of the first pattern that matches.
                            properties:
                              fallbackTo:
                                description: Value, the default, or Input, which keeps the value if no pattern matches.
                                type: string
                              fallbackValue:
                                description: The value to give if no pattern matches.
                                x-kubernetes-preserve-unknown-fields: true
                              patterns:
                                description: The patterns to try, in order.
                                items:
                                  properties:
                                    literal:
                                      description: The string to compare with.
                                      type: string
                                    regexp:
                                      description: The regular expression to look for.
                                      type: string
                                    result:
                                      description: The value to give if the pattern matches.
                                      x-kubernetes-preserve-unknown-fields: true
                                    type:
                                      description: literal, the default, or regexp.
                                      type: string
                                  type: object
                                type: array
                            type: object
                          math:
                            description: Calculates with a number.
                            properties:
                              clampMax:
                                description: The highest result.
                                type: integer
                              clampMin:
                                description: The lowest result.
                                type: integer
                              multiply:
                                description: The factor.
                                type: integer
                              type:
                                description: Multiply, ClampMin or ClampMax.
                                type: string
                            type: object
                          string:
                            description: Makes or changes a string.
                            properties:
                              convert:
                                description: ToUpper, ToLower, ToJson, ToBase64, FromBase64, ToSha1, ToSha256, ToSha512 or ToAdler32.
                                type: string
                              fmt:
                                description: A format as Go's fmt takes it, such as %s-%d.
                                type: string
                              join:
                                description: Joins the items of a list.
                                properties:
                                  separator:
                                    description: What goes between two items.
                                    type: string
                                type: object
                              regexp:
                                description: Takes a part of the string.
                                properties:
                                  group:
                                    description: The number of the group to take. The default is the whole match.
                                    type: integer
                                  match:
                                    description: The regular expression, which must match.
                                    type: string
                                type: object
                              replace:
                                description: Replaces each occurrence of a text.
                                properties:
                                  replace:
                                    description: The text to put in its place.
                                    type: string
                                  search:
                                    description: The text to look for.
                                    type: string
                                type: object
                              trim:
                                description: The prefix or suffix to take off.
                                type: string
                              type:
                                description: Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace.
                                type: string
                            type: object
                          type:
                            description: One of map, match, math, string and convert. The field of that name holds the settings.
                            type: string
                        type: object
                      type: array
                    type:
                      description: What the patch reads and writes, such as FromCompositeFieldPath, the default, or ToCompositeFieldPath.
                      type: string
                  type: object
                type: array
            type: object
          kind:
            type: string
          metadata:
            type: object
          patchSets:
            description: Lists of patches that resources can share.
            items:
              properties:
                name:
                  description: The name by which a patch of the type PatchSet inserts these.
                  type: string
                patches:
                  description: The patches to apply, in order.
                  items:
                    properties:
                      combine:
                        description: How a combining patch makes one value of several fields.
                        properties:
                          strategy:
                            description: Must be string.
                            type: string
                          string:
                            description: The format that combines them.
                            properties:
                              fmt:
                                description: A format as Go's fmt takes it, such as %s-%d.
                                type: string
                            type: object
                          variables:
                            description: The fields to combine, in order.
                            items:
                              properties:
                                fromFieldPath:
                                  description: The field to read, such as spec.ports[0].name.
                                  type: string
                              type: object
                            type: array
                        type: object
                      fromFieldPath:
                        description: The field to read, such as spec.ports[0].name.
                        type: string
                      patchSetName:
                        description: The set to insert, for the type PatchSet.
                        type: string
                      policy:
                        description: What to do about a missing or an existing value.
                        properties:
                          fromFieldPath:
                            description: Optional, the default, skips the patch if the field is missing. Required holds back a new resource.
                            type: string
                          mergeOptions:
                            description: Refused. Use toFieldPath beside it.
                            properties:
                              appendSlice:
                                description: Refused. Use policy.toFieldPath.
                                type: boolean
                              keepMapValues:
                                description: Refused. Use policy.toFieldPath.
                                type: boolean
                            type: object
                          toFieldPath:
                            description: Replace, the default, MergeObjects, MergeObjectsAppendArrays, ForceMergeObjects or ForceMergeObjectsAppendArrays.
                            type: string
                        type: object
                      toFieldPath:
                        description: The field to write. The default is fromFieldPath.
                        type: string
                      transforms:
                        description: The changes to the value between reading and writing, in order.
                        items:
                          properties:
                            convert:
                              description: Converts the value to another type.
                              properties:
                                format:
                                  description: How to read a string. none, the default, quantity or json.
                                  type: string
                                toType:
                                  description: One of string, bool, int, int64, float64, object and array.
                                  type: string
                              type: object
                            map:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: A result for each string. Any other input fails.
                              type: object
                            match:
                              description: Gives the result of the first pattern that matches.
                              properties:
                                fallbackTo:
                                  description: Value, the default, or Input, which keeps the value if no pattern matches.
                                  type: string
                                fallbackValue:
                                  description: The value to give if no pattern matches.
                                  x-kubernetes-preserve-unknown-fields: true
                                patterns:
                                  description: The patterns to try, in order.
                                  items:
                                    properties:
                                      literal:
                                        description: The string to compare with.
                                        type: string
                                      regexp:
                                        description: The regular expression to look for.
                                        type: string
                                      result:
                                        description: The value to give if the pattern matches.
                                        x-kubernetes-preserve-unknown-fields: true
                                      type:
                                        description: literal, the default, or regexp.
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            math:
                              description: Calculates with a number.
                              properties:
                                clampMax:
                                  description: The highest result.
                                  type: integer
                                clampMin:
                                  description: The lowest result.
                                  type: integer
                                multiply:
                                  description: The factor.
                                  type: integer
                                type:
                                  description: Multiply, ClampMin or ClampMax.
                                  type: string
                              type: object
                            string:
                              description: Makes or changes a string.
                              properties:
                                convert:
                                  description: ToUpper, ToLower, ToJson, ToBase64, FromBase64, ToSha1, ToSha256, ToSha512 or ToAdler32.
                                  type: string
                                fmt:
                                  description: A format as Go's fmt takes it, such as %s-%d.
                                  type: string
                                join:
                                  description: Joins the items of a list.
                                  properties:
                                    separator:
                                      description: What goes between two items.
                                      type: string
                                  type: object
                                regexp:
                                  description: Takes a part of the string.
                                  properties:
                                    group:
                                      description: The number of the group to take. The default is the whole match.
                                      type: integer
                                    match:
                                      description: The regular expression, which must match.
                                      type: string
                                  type: object
                                replace:
                                  description: Replaces each occurrence of a text.
                                  properties:
                                    replace:
                                      description: The text to put in its place.
                                      type: string
                                    search:
                                      description: The text to look for.
                                      type: string
                                  type: object
                                trim:
                                  description: The prefix or suffix to take off.
                                  type: string
                                type:
                                  description: Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace.
                                  type: string
                              type: object
                            type:
                              description: One of map, match, math, string and convert. The field of that name holds the settings.
                              type: string
                          type: object
                        type: array
                      type:
                        description: What the patch reads and writes, such as FromCompositeFieldPath, the default, or ToCompositeFieldPath.
                        type: string
                    type: object
                  type: array
              type: object
            type: array
          resources:
            description: The resources to compose, in order.
            items:
              properties:
                base:
                  description: The resource before it is patched. With none, an earlier step must have composed it.
                  x-kubernetes-preserve-unknown-fields: true
                connectionDetails:
                  description: The XR's connection details that come from this resource.
                  items:
                    properties:
                      fromConnectionSecretKey:
                        description: The key among the resource's own connection details.
                        type: string
                      fromFieldPath:
                        description: The field to read, such as spec.ports[0].name.
                        type: string
                      name:
                        description: The detail's key in the XR's Secret.
                        type: string
                      type:
                        description: FromConnectionSecretKey, FromFieldPath or FromValue.
                        type: string
                      value:
                        description: The detail's value, for the type FromValue.
                        type: string
                    type: object
                  type: array
                name:
                  description: The resource's name in the pipeline. To change it is to delete the resource and create another.
                  type: string
                patches:
                  description: The patches to apply, in order.
                  items:
                    properties:
                      combine:
                        description: How a combining patch makes one value of several fields.
                        properties:
                          strategy:
                            description: Must be string.
                            type: string
                          string:
                            description: The format that combines them.
                            properties:
                              fmt:
                                description: A format as Go's fmt takes it, such as %s-%d.
                                type: string
                            type: object
                          variables:
                            description: The fields to combine, in order.
                            items:
                              properties:
                                fromFieldPath:
                                  description: The field to read, such as spec.ports[0].name.
                                  type: string
                              type: object
                            type: array
                        type: object
                      fromFieldPath:
                        description: The field to read, such as spec.ports[0].name.
                        type: string
                      patchSetName:
                        description: The set to insert, for the type PatchSet.
                        type: string
                      policy:
                        description: What to do about a missing or an existing value.
                        properties:
                          fromFieldPath:
                            description: Optional, the default, skips the patch if the field is missing. Required holds back a new resource.
                            type: string
                          mergeOptions:
                            description: Refused. Use toFieldPath beside it.
                            properties:
                              appendSlice:
                                description: Refused. Use policy.toFieldPath.
                                type: boolean
                              keepMapValues:
                                description: Refused. Use policy.toFieldPath.
                                type: boolean
                            type: object
                          toFieldPath:
                            description: Replace, the default, MergeObjects, MergeObjectsAppendArrays, ForceMergeObjects or ForceMergeObjectsAppendArrays.
                            type: string
                        type: object
                      toFieldPath:
                        description: The field to write. The default is fromFieldPath.
                        type: string
                      transforms:
                        description: The changes to the value between reading and writing, in order.
                        items:
                          properties:
                            convert:
                              description: Converts the value to another type.
                              properties:
                                format:
                                  description: How to read a string. none, the default, quantity or json.
                                  type: string
                                toType:
                                  description: One of string, bool, int, int64, float64, object and array.
                                  type: string
                              type: object
                            map:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: A result for each string. Any other input fails.
                              type: object
                            match:
                              description: Gives the result of the first pattern that matches.
                              properties:
                                fallbackTo:
                                  description: Value, the default, or Input, which keeps the value if no pattern matches.
                                  type: string
                                fallbackValue:
                                  description: The value to give if no pattern matches.
                                  x-kubernetes-preserve-unknown-fields: true
                                patterns:
                                  description: The patterns to try, in order.
                                  items:
                                    properties:
                                      literal:
                                        description: The string to compare with.
                                        type: string
                                      regexp:
                                        description: The regular expression to look for.
                                        type: string
                                      result:
                                        description: The value to give if the pattern matches.
                                        x-kubernetes-preserve-unknown-fields: true
                                      type:
                                        description: literal, the default, or regexp.
                                        type: string
                                    type: object
                                  type: array
                              type: object
                            math:
                              description: Calculates with a number.
                              properties:
                                clampMax:
                                  description: The highest result.
                                  type: integer
                                clampMin:
                                  description: The lowest result.
                                  type: integer
                                multiply:
                                  description: The factor.
                                  type: integer
                                type:
                                  description: Multiply, ClampMin or ClampMax.
                                  type: string
                              type: object
                            string:
                              description: Makes or changes a string.
                              properties:
                                convert:
                                  description: ToUpper, ToLower, ToJson, ToBase64, FromBase64, ToSha1, ToSha256, ToSha512 or ToAdler32.
                                  type: string
                                fmt:
                                  description: A format as Go's fmt takes it, such as %s-%d.
                                  type: string
                                join:
                                  description: Joins the items of a list.
                                  properties:
                                    separator:
                                      description: What goes between two items.
                                      type: string
                                  type: object
                                regexp:
                                  description: Takes a part of the string.
                                  properties:
                                    group:
                                      description: The number of the group to take. The default is the whole match.
                                      type: integer
                                    match:
                                      description: The regular expression, which must match.
                                      type: string
                                  type: object
                                replace:
                                  description: Replaces each occurrence of a text.
                                  properties:
                                    replace:
                                      description: The text to put in its place.
                                      type: string
                                    search:
                                      description: The text to look for.
                                      type: string
                                  type: object
                                trim:
                                  description: The prefix or suffix to take off.
                                  type: string
                                type:
                                  description: Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace.
                                  type: string
                              type: object
                            type:
                              description: One of map, match, math, string and convert. The field of that name holds the settings.
                              type: string
                          type: object
                        type: array
                      type:
                        description: What the patch reads and writes, such as FromCompositeFieldPath, the default, or ToCompositeFieldPath.
                        type: string
                    type: object
                  type: array
                readinessChecks:
                  description: What the resource must pass to be ready. The default is a true Ready condition.
                  items:
                    properties:
                      fieldPath:
                        description: The field to check.
                        type: string
                      matchCondition:
                        description: The condition that the resource must have.
                        properties:
                          status:
                            description: Its status, such as "True".
                            type: string
                          type:
                            description: Its type, such as Ready.
                            type: string
                        type: object
                      matchInteger:
                        description: The integer that the field must hold.
                        type: integer
                      matchString:
                        description: The string that the field must hold.
                        type: string
                      type:
                        description: MatchCondition, MatchString, MatchInteger, MatchTrue, MatchFalse, NonEmpty or None.
                        type: string
                    type: object
                  type: array
              type: object
            type: array
          ttl:
            description: How long Crossplane may keep the answer, as a Go duration such as 90s.
            type: string
          writeConnectionSecretToRef:
            description: The Secret that gets the connection details of an XR with spec.crossplane.
            properties:
              name:
                description: The Secret's name.
                type: string
              namespace:
                description: The Secret's namespace.
                type: string
              patches:
                description: The patches to apply, in order.
                items:
                  properties:
                    combine:
                      description: How a combining patch makes one value of several fields.
                      properties:
                        strategy:
                          description: Must be string.
                          type: string
                        string:
                          description: The format that combines them.
                          properties:
                            fmt:
                              description: A format as Go's fmt takes it, such as %s-%d.
                              type: string
                          type: object
                        variables:
                          description: The fields to combine, in order.
                          items:
                            properties:
                              fromFieldPath:
                                description: The field to read, such as spec.ports[0].name.
                                type: string
                            type: object
                          type: array
                      type: object
                    fromFieldPath:
                      description: The field to read, such as spec.ports[0].name.
                      type: string
                    patchSetName:
                      description: The set to insert, for the type PatchSet.
                      type: string
                    policy:
                      description: What to do about a missing or an existing value.
                      properties:
                        fromFieldPath:
                          description: Optional, the default, skips the patch if the field is missing. Required holds back a new resource.
                          type: string
                        mergeOptions:
                          description: Refused. Use toFieldPath beside it.
                          properties:
                            appendSlice:
                              description: Refused. Use policy.toFieldPath.
                              type: boolean
                            keepMapValues:
                              description: Refused. Use policy.toFieldPath.
                              type: boolean
                          type: object
                        toFieldPath:
                          description: Replace, the default, MergeObjects, MergeObjectsAppendArrays, ForceMergeObjects or ForceMergeObjectsAppendArrays.
                          type: string
                      type: object
                    toFieldPath:
                      description: The field to write. The default is fromFieldPath.
                      type: string
                    transforms:
                      description: The changes to the value between reading and writing, in order.
                      items:
                        properties:
                          convert:
                            description: Converts the value to another type.
                            properties:
                              format:
                                description: How to read a string. none, the default, quantity or json.
                                type: string
                              toType:
                                description: One of string, bool, int, int64, float64, object and array.
                                type: string
                            type: object
                          map:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: A result for each string. Any other input fails.
                            type: object
                          match:
                            description: Gives the result of the first pattern that matches.
                            properties:
                              fallbackTo:
                                description: Value, the default, or Input, which keeps the value if no pattern matches.
                                type: string
                              fallbackValue:
                                description: The value to give if no pattern matches.
                                x-kubernetes-preserve-unknown-fields: true
                              patterns:
                                description: The patterns to try, in order.
                                items:
                                  properties:
                                    literal:
                                      description: The string to compare with.
                                      type: string
                                    regexp:
                                      description: The regular expression to look for.
                                      type: string
                                    result:
                                      description: The value to give if the pattern matches.
                                      x-kubernetes-preserve-unknown-fields: true
                                    type:
                                      description: literal, the default, or regexp.
                                      type: string
                                  type: object
                                type: array
                            type: object
                          math:
                            description: Calculates with a number.
                            properties:
                              clampMax:
                                description: The highest result.
                                type: integer
                              clampMin:
                                description: The lowest result.
                                type: integer
                              multiply:
                                description: The factor.
                                type: integer
                              type:
                                description: Multiply, ClampMin or ClampMax.
                                type: string
                            type: object
                          string:
                            description: Makes or changes a string.
                            properties:
                              convert:
                                description: ToUpper, ToLower, ToJson, ToBase64, FromBase64, ToSha1, ToSha256, ToSha512 or ToAdler32.
                                type: string
                              fmt:
                                description: A format as Go's fmt takes it, such as %s-%d.
                                type: string
                              join:
                                description: Joins the items of a list.
                                properties:
                                  separator:
                                    description: What goes between two items.
                                    type: string
                                type: object
                              regexp:
                                description: Takes a part of the string.
                                properties:
                                  group:
                                    description: The number of the group to take. The default is the whole match.
                                    type: integer
                                  match:
                                    description: The regular expression, which must match.
                                    type: string
                                type: object
                              replace:
                                description: Replaces each occurrence of a text.
                                properties:
                                  replace:
                                    description: The text to put in its place.
                                    type: string
                                  search:
                                    description: The text to look for.
                                    type: string
                                type: object
                              trim:
                                description: The prefix or suffix to take off.
                                type: string
                              type:
                                description: Format, Convert, TrimPrefix, TrimSuffix, Regexp, Join or Replace.
                                type: string
                            type: object
                          type:
                            description: One of map, match, math, string and convert. The field of that name holds the settings.
                            type: string
                        type: object
                      type: array
                    type:
                      description: What the patch reads and writes, such as FromCompositeFieldPath, the default, or ToCompositeFieldPath.
                      type: string
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
