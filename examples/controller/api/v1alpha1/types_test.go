package v1alpha1_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/setpoint/setpoint/examples/controller/api/v1alpha1"
)

// The schemas and the copies are written by hand. These tests fail if a field
// is added to a type and forgotten there.

func TestSchemasHaveTheFieldsOfTheTypes(t *testing.T) {
	for file, kind := range map[string]reflect.Type{
		"crd-warmpool.yaml": reflect.TypeFor[v1alpha1.WarmPool](),
		"crd-podclaim.yaml": reflect.TypeFor[v1alpha1.PodClaim](),
	} {
		manifest, err := os.ReadFile("../../config/" + file)
		require.NoError(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.UnmarshalStrict(manifest, &crd))
		assert.Equal(t, v1alpha1.Group, crd.Spec.Group)

		for _, part := range []string{"Spec", "Status"} {
			var inType, inSchema []string
			field, _ := kind.FieldByName(part)
			for member := range field.Type.Fields() {
				inType = append(inType, strings.Split(member.Tag.Get("json"), ",")[0])
			}
			for name := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[strings.ToLower(part)].Properties {
				inSchema = append(inSchema, name)
			}
			assert.ElementsMatch(t, inType, inSchema, "%s of %s", part, file)
		}
	}
}

func TestCopiesShareNoMemory(t *testing.T) {
	for _, object := range []runtime.Object{&v1alpha1.WarmPoolList{}, &v1alpha1.PodClaimList{}} {
		randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Fill(object)
		copied := object.DeepCopyObject()
		require.Equal(t, object, copied)
		assertDisjoint(t, "", reflect.ValueOf(object), reflect.ValueOf(copied))
	}
}

func assertDisjoint(t *testing.T, path string, a, b reflect.Value) {
	switch a.Kind() {
	case reflect.Struct:
		for field := range a.Type().Fields() {
			if field.IsExported() {
				assertDisjoint(t, path+"."+field.Name, a.FieldByIndex(field.Index), b.FieldByIndex(field.Index))
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if a.IsNil() {
			return
		}
		assert.NotEqual(t, a.Pointer(), b.Pointer(), "%s is shared", path)
		if a.Kind() == reflect.Pointer {
			assertDisjoint(t, path, a.Elem(), b.Elem())
		} else if a.Kind() == reflect.Slice {
			assertDisjoint(t, path, a.Index(0), b.Index(0))
		}
	}
}
